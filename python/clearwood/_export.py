"""The methods of a fitted estimator that export or draw it."""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from clearwood import _core
from clearwood._columns import format_level
from clearwood._converters import load_converter
from clearwood._model_input import ModelInputMixin
from clearwood._optional_imports import import_optional
from clearwood._options import as_string_list

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Labels = Mapping[Any, str | Mapping[Any, str]]


def flatten_labels(labels: Labels | None) -> dict[str, str]:
    """Return `labels` with string keys, and with each nested `{level: label}` under the key `COLUMN=LEVEL`."""
    if labels is not None and not isinstance(labels, Mapping):
        raise TypeError(f"labels must be a dict from column names to labels, not {type(labels).__name__}")
    flat_labels: dict[str, str] = {}
    for name, value in (labels or {}).items():
        if isinstance(value, Mapping):
            flat_labels |= {f"{name}={format_level(level)}": str(label) for level, label in value.items()}
        else:
            flat_labels[str(name)] = str(value)
    return flat_labels


class ExportMixin(ModelInputMixin):
    def export(
        self,
        format: str | os.PathLike[str] | None = None,
        path: str | os.PathLike[str] | None = None,
        *,
        table: str = "data",
        dialect: str = "standard",
        proba: bool = False,
        leaf: bool = False,
        keep: str | Sequence[str] = (),
        nodes: Iterable[int] | None = None,
        prefix: str = "model",
        orientation: str = "auto",
        title: str = "",
        labels: Labels | None = None,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        member: int = 1,
    ) -> str | bytes:
        """Export the model, with predictions identical to `predict`, or draw it. Returns bytes for a binary format.

        Parameters
        ----------
        format : {"sql", "python", "c", "pmml", "onnx", "svg", "dot", "png", "pdf", "xlsx"}, optional
            By default, the extension of `path` selects it. `export("tree.png")` is short for `export(path="tree.png")`.
        path : optional
            If set, the export is also written to this file.
        table, dialect, proba, leaf, keep, nodes
            For SQL: the source table, the SQL dialect, whether to select probabilities and the leaf number,
            input columns to pass through, such as a key, and the nodes or rules whose rows to select.
        prefix : str
            For C: the prefix of every public identifier.
        orientation, title, labels, max_leaves, max_depth, member
            For diagrams: see `plot`. DOT has no size limit by default.
        """
        model = self._get_model()
        if path is None and format is not None and (not isinstance(format, str) or "." in format):
            format, path = None, format
        formats = _core.list_export_formats()
        format = _core.choose_output_format(os.fsencode(path or ""), formats, os.fspath(format or ""))
        if not format:
            raise ValueError(f"format is required unless the extension of path denotes one; choose from {formats}")
        convert = load_converter(format) if _core.needs_converter(format) else None
        node_numbers = [] if nodes is None else [operator.index(node) for node in nodes]
        if nodes is not None and not node_numbers:
            raise ValueError("nodes is empty; pass at least one node number, or None to select all rows")
        content = _core.export_source(
            model,
            format,
            table=table,
            dialect=dialect,
            probabilities=proba,
            leaf=leaf,
            keep=as_string_list(keep),
            prefix=prefix,
            integer_labels=hasattr(self, "classes_") and self.classes_.dtype == "int64",  # The model records others.
            max_leaves=max_leaves,
            max_depth=max_depth,
            member=member,
            nodes=node_numbers,
            orientation=orientation,
            title=title,
            labels=flatten_labels(labels),
        )
        if convert:
            content = convert(content)
        if path is not None:
            _core.write_file(os.fsencode(path), content)
        return content if convert or format == "onnx" else content.decode()

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        orientation: str = "auto",
        title: str = "",
        labels: Labels | None = None,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        member: int = 1,
    ) -> "Axes":
        """Draw the diagram of `export("svg")` with matplotlib, and return the axes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The diagram is scaled to fit it. By default, a new figure of the diagram's size is created.
        orientation : {"auto", "top-down", "left-right"}
            "auto" is top-down for a tree with at most 16 visible leaves.
        title : str
            The heading; by default, the learner, the target and the model's size.
        labels : dict, optional
            Display labels, as in `{"dti": "Debt to income", "grade=A": "Prime", "default": {1: "bad", 0: "good"}}`.
        max_leaves, max_depth : int, optional
            Size limits. `max_leaves` is 48 by default, and 0 for no limit.
        member : int
            The ensemble member to draw, 1-based.
        """
        import_optional("matplotlib", "plot", "plot")
        from clearwood._plot import plot_svg

        svg = self.export(
            "svg",
            orientation=orientation,
            title=title,
            labels=labels,
            max_leaves=max_leaves,
            max_depth=max_depth,
            member=member,
        )
        return plot_svg(svg, ax)
