"""The figures that only some fits have. A new one is a row of `MODEL_FIGURES`."""

import inspect
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from zoo.results.fit import Fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ModelFigure(NamedTuple):
    """A figure of `--figures` and of the report.

    Attributes
    ----------
    source : str
        The member of the model's `tables`, or the stored quantity, that a fit must have.
    plot_name : str
        A function of `zoo.plots` that takes the fit. It is also the stem of the file name.
    heading : str
        Of its part in the report. It is empty if the report draws that part without matplotlib.
    arguments : tuple
        Further positional arguments of the function.
    """

    source: str
    plot_name: str
    heading: str = ""
    arguments: tuple[Any, ...] = ()

    def create_figure(self, fit: Fit, **options: Any) -> Figure:
        """Call the plot function with those of `options` that it accepts."""
        from zoo import plots

        plot = getattr(plots, self.plot_name)
        accepted = {
            name: options[name] for name in options & inspect.signature(plot).parameters.keys()
        }
        figure: Figure = plot(fit, *self.arguments, **accepted)
        return figure


MODEL_FIGURES = (
    ModelFigure("effects", "effects"),
    ModelFigure("group_effects", "group_effects", "Each group's effect on the topics"),
    ModelFigure("correlations", "correlations"),
    ModelFigure("content_words", "content_words"),
    ModelFigure("keyword_mass", "keywords", "Whether each topic kept to its keywords"),
    ModelFigure("hierarchy", "hierarchy", "Super-topics and their topics"),
    ModelFigure("occupancy", "occupancy", "How many topics are occupied"),
    ModelFigure("eta", "coefficients", "Each topic's coefficient"),
    ModelFigure("slope", "coefficients", "Each topic's coefficient", ("slope",)),
    ModelFigure("densities", "densities", "Each topic's density over time"),
    ModelFigure("label_shares", "label_shares", "Each label's share of its documents"),
    ModelFigure("tag_relevance", "tags", "Whether each tag concerns the content"),
)


def find_model_figures(fit: Fit) -> Iterator[ModelFigure]:
    """Yield the rows of `MODEL_FIGURES` whose source `fit` has."""
    sources = {*fit.model.tables, *fit.stored.data_vars}
    return (figure for figure in MODEL_FIGURES if figure.source in sources)
