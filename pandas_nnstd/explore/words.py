"""Names and numbers, made short enough to display."""

from collections.abc import Iterable


def shorten(value: object, most: int) -> str:
    """On one line. The middle is cut, since long names often differ only at the end."""
    text = " ".join("".join(each if each.isprintable() else " " for each in str(value)).split())
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 2]}..{text[-tail:]}"


def tell_apart(values: Iterable[object], most: int) -> list[str]:
    """Shortened names. Those that would look alike lose the start that they share instead."""
    alike: dict[str, list[str]] = {}
    texts = list(map(str, values))
    for text in texts:
        alike.setdefault(shorten(text, most), []).append(text)
    names: dict[str, str] = {}
    for short, group in alike.items():
        differences = (at for at, letters in enumerate(zip(*group, strict=False)) if len(set(letters)) > 1)
        start = max(0, next(differences, 0) - most // 3)
        for text in group:
            names[text] = shorten(f"..{text[start : start + most - 4]}..", most) if start else short
    return [names[text] for text in texts]


def counted(count: float, noun: str) -> str:
    return f"{figure(count) if count >= 1e9 else f'{count:,.0f}'} {noun}{'' if count == 1 else 's'}"


def figure(value: float) -> str:
    """Three digits or more, with an exponent only where the number would be long."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value + 0.0:.3g}"
