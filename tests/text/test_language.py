import pytest
from hypothesis import given
from hypothesis import strategies as st

from nonword_spark.text.language import detect_languages


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The jaguar is the largest cat of the Americas.", "en"),
        ("Der Jaguar ist die größte Katze in Amerika.", "de"),
        ("Le jaguar est le plus grand félin des Amériques.", "fr"),
        ("Ягуар является самой крупной кошкой Америки.", "ru"),
        ("ソニーのDSC-RX100は良いカメラです", "ja"),
        ("היגואר הוא החתול הגדול ביותר באמריקה", "he"),
        ("美洲豹是美洲最大的貓科動物，牠們生活在雨林裡。", "zh"),
        ("Puma EvoSpeed SL S II FG", "en"),
        ("SSD 750 EVO 2.5” SATA III 120GB", "en"),
        ("Fast Modems & Slow Macs", "en"),
        ("12345", "en"),
        ("", "en"),
    ],
)
def test_languages(text, language):
    assert detect_languages([text]) == [language]


@given(st.text(st.characters()))
def test_any_text_gets_a_code(text):
    [code] = detect_languages([text])
    assert code.isalpha() and len(code) in (2, 3)
