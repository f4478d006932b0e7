"""What the evaluations' plots share."""

from pathlib import Path

from matplotlib.figure import Figure

from seadet_ros.outputs import PLOT_METADATA


def save_plot(figure: Figure, path: Path) -> None:
    """Saves a plot with metadata that marks it as ours, so that a later run may replace it."""
    figure.savefig(path, metadata=PLOT_METADATA)


def literal(text: str) -> str:
    """Escapes a user's text for Matplotlib, which reads anything between dollar signs as a formula."""
    return text.encode(errors="replace").decode().replace("$", r"\$")
