"""Which features the paper's trees rely on, as a table and a bar chart."""

from pathlib import Path

from miner.detector.paper import FEATURE_NAMES, Labeller

PLOT_FILE = "importance.svg"

_KINDS = ("gain", "total_gain", "weight")
_LABEL_WIDTH, _BAR_WIDTH, _ROW_HEIGHT = 140, 400, 24

Importance = dict[str, tuple[float, ...]]


def feature_importance(labeller: Labeller) -> Importance:
    """Each feature's percent of the gain per split, of all gain, and of the splits; best first.

    The first is what XGBoost's classifier reports as `feature_importances_`.
    """
    columns = []
    for kind in _KINDS:
        scores: dict = labeller.booster.get_score(importance_type=kind)
        total = sum(scores.values()) or 1
        columns.append([100 * scores.get(name, 0) / total for name in FEATURE_NAMES])
    rows = zip(FEATURE_NAMES, zip(*columns, strict=True), strict=True)
    return dict(sorted(rows, key=lambda row: -row[1][0]))


def importance_table(importance: Importance) -> str:
    """In Markdown that also lines up in a terminal."""
    rows: list[tuple[str, ...]] = [
        ("Feature", "Gain per split %", "Total gain %", "Splits %"),
        ("---",) * 4,
    ]
    rows += [(name, *(f"{share:.1f}" for share in shares)) for name, shares in importance.items()]
    return "\n".join("| {:<16} | {:>16} | {:>12} | {:>8} |".format(*row) for row in rows)


def write_plot(importance: Importance, folder: Path) -> None:
    highest = max(shares[0] for shares in importance.values()) or 1
    width, height = _LABEL_WIDTH + _BAR_WIDTH + 60, _ROW_HEIGHT * (len(importance) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{_LABEL_WIDTH}" y="22" font-weight="bold">Share of the gain per split</text>',
    ]
    for row, (name, (share, *_)) in enumerate(importance.items(), 2):
        y, length = row * _ROW_HEIGHT, round(_BAR_WIDTH * share / highest)
        parts += [
            f'<text x="{_LABEL_WIDTH - 8}" y="{y}" text-anchor="end">{name}</text>',
            f'<rect x="{_LABEL_WIDTH}" y="{y - 13}" width="{length}" height="17" fill="#3b6ea5"/>',
            f'<text x="{_LABEL_WIDTH + length + 6}" y="{y}">{share:.1f}%</text>',
        ]
    (folder / PLOT_FILE).write_text("\n".join([*parts, "</svg>\n"]), "utf-8")
