"""What the evaluations' plots share."""

from pathlib import Path

from matplotlib.figure import Figure

from seadet_ros.outputs import PLOT_METADATA


def save_plot(figure: Figure, path: Path) -> None:
    """Marked as ours, so that a later run may replace it."""
    figure.savefig(path, metadata=PLOT_METADATA)


def literal(text: str) -> str:
    """A user's text, as Matplotlib will draw it. That reads what lies between dollars as a formula."""
    return text.encode(errors="replace").decode().replace("$", r"\$")
