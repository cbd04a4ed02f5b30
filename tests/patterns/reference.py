"""The aggregate edit distance in plain Python, for the kernels to be tested against."""

from fractions import Fraction
from math import inf


def kinds(atom):
    return {"digit" if char in "0123456789" else "letter" if char.isalnum() else "symbol" for char in atom.chars}


def substitution(a, b, settings):
    first, second = set(a.chars), set(b.chars)
    if first <= second or second <= first:
        return max(0, a.low - b.high, b.low - a.high)
    lower, other = {char.lower() for char in first}, {char.lower() for char in second}
    shared = kinds(a) & kinds(b)
    if lower <= other or other <= lower:
        cost = settings.case_cost
    elif shared:
        cost = settings.symbols_cost if shared == {"symbol"} else settings.same_type_cost
    elif {"symbol"} not in (kinds(a), kinds(b)):
        cost = settings.letter_digit_cost
    elif a.low and b.low:
        cost = settings.symbol_other_cost
    else:
        return inf
    hundredths = round(cost * 100) // (2 if first & second else 1)
    return max(a.low, b.low) * Fraction(hundredths, 100)


def distance(left, right, settings):
    row = [0]
    for b in right:
        row.append(row[-1] + b.low)
    for a in left:
        above, row = row, [row[0] + a.low]
        for j, b in enumerate(right):
            row.append(min(above[j] + substitution(a, b, settings), above[j + 1] + a.low, row[j] + b.low))
    return float(row[-1] / sum(max(1, sum(atom.low for atom in shape)) for shape in (left, right)))
