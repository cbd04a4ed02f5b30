"""From HTML to text, and from text to words and non-words."""
