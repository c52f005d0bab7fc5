"""Training and prediction on a Dask cluster. The model is identical to one trained on a single machine.

>>> import dask.dataframe as dd, distributed, clearwood.dask
>>> client = distributed.Client()
>>> frame = dd.read_parquet("loans/")
>>> model = clearwood.dask.fit(clearwood.CARTClassifier(max_depth=8), frame, "default")
>>> clearwood.dask.predict(model, frame).to_frame().to_parquet("predictions/")
"""

from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from clearwood import _core
from clearwood._base import Classifier, Estimator, Regressor
from clearwood._columns import find_missing_rows, make_column
from clearwood._groups import make_group_column
from clearwood._optional_imports import import_optional
from clearwood._options import check_class_order, to_native_options
from clearwood._string_codes import mask_string_codes
from clearwood._tables import are_column_names, make_default_names
from clearwood._targets import make_class_column, make_numeric_column
from clearwood._warnings import emit_warnings

if not TYPE_CHECKING:
    import_optional("distributed", "dask", "clearwood.dask")

import dask
import dask.dataframe as dd
from distributed import Client, get_client

from clearwood._dask_transport import DaskTransport
from clearwood._dask_worker import LoadedPartition

__all__ = ["fit", "predict", "predict_proba"]

EstimatorT = TypeVar("EstimatorT", bound=Estimator)

#: Distinct labels that a partition returns: one above the class limit, so that C++ reports too many classes.
MAX_LABELS = _core.MAX_CLASSES + 1


def fit(
    estimator: EstimatorT,
    frame: dd.DataFrame,
    target: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    client: Client | None = None,
) -> EstimatorT:
    """Fit `estimator` to a Dask data frame, whose rows stay on the workers, and return the estimator.

    Parameters
    ----------
    estimator : CARTClassifier, CARTRegressor, C45Classifier, ID3Classifier, CHAIDClassifier or CHAIDRegressor
    frame : dask.dataframe.DataFrame
    target : str
        Name of the target column. All other columns except `sample_weight` and `groups` are inputs.
    sample_weight : str, optional
        Name of the weight column.
    groups : str, optional
        Name of the column of group labels. Rows of one group share a fold.
    client : distributed.Client, optional
        By default, the current client.
    """
    _check_argument_types(estimator, frame)
    if not isinstance(getattr(estimator, "cv", None), Integral | None):
        raise ValueError("on a cluster, cv must be a number of folds, because explicit splits list every row index")
    reserved_keys = [target, *(key for key in (sample_weight, groups) if key is not None)]
    for key in reserved_keys:
        if dask.is_dask_collection(key) or not pd.api.types.is_hashable(key):
            raise TypeError(f"target, sample_weight and groups must be column names of frame, got {type(key).__name__}")
        if key not in frame.columns:
            raise ValueError(f"frame has no column {key!r}; expected one of {', '.join(map(repr, frame.columns[:20]))}")

    keys = [key for key in frame.columns if key not in reserved_keys]
    has_feature_names = are_column_names(keys)
    input_names = [str(key) for key in keys] if has_feature_names else make_default_names(len(keys))
    names_by_key = dict(zip(keys, input_names, strict=True)) | {key: str(key) for key in reserved_keys}
    column_names = [names_by_key[key] for key in frame.columns if key not in (target, sample_weight)]
    options = to_native_options(estimator._get_options(), column_names)
    _core.check_cluster_options(options)
    frame = mask_string_codes(frame, estimator.na_values)
    is_classification = isinstance(estimator, Classifier)
    load_partition = partial(_load_partition, names_by_key, target, sample_weight, groups, is_classification)
    sources = {f"partition {index}": partition for index, partition in enumerate(frame.to_delayed())}
    transport = DaskTransport(client or _get_current_client(), load_partition, sources)
    weight_name, group_name = ("" if key is None else names_by_key[key] for key in (sample_weight, groups))
    model, notes, estimator._pruning = _core.fit_on_cluster(
        transport, names_by_key[target], weight_name, group_name, options
    )
    estimator.notes_ = [note.message for note in notes]

    labels = [summary.labels for summary in transport.summaries if summary.labels is not None and len(summary.labels)]
    label_decoder = None
    if labels:
        all_labels = pd.concat(labels)
        label_column, label_decoder = make_class_column(names_by_key[target], all_labels)
        if markers := set(all_labels[find_missing_rows(label_column)]).intersection(model.classes):
            frame = frame.copy()  # The partitions took these markers as classes, so training is repeated without them.
            frame[target] = frame[target].mask(frame[target].isin(list(markers)))
            return fit(estimator, frame, target, sample_weight=sample_weight, groups=groups, client=client)
        check_class_order(options, model.classes, label_decoder(model.classes))
    estimator._set_trained_model(model, has_feature_names, label_decoder)
    emit_warnings(notes)
    return estimator


def predict(estimator: Classifier | Regressor, frame: dd.DataFrame) -> dd.Series:
    """Predict with any fitted estimator. Returns a lazy series with the index and partitions of `frame`."""
    _check_argument_types(estimator, frame)
    estimator._get_model()
    dtype = estimator.classes_.dtype if isinstance(estimator, Classifier) else float
    return _map_predictions(estimator, "predict", frame, pd.Series([], dtype=dtype, name="prediction"))


def predict_proba(estimator: Classifier, frame: dd.DataFrame) -> dd.DataFrame:
    """Predict class probabilities. Returns a lazy data frame with one column for each of `classes_`."""
    _check_argument_types(estimator, frame)
    if not isinstance(estimator, Classifier):
        raise TypeError(f"class probabilities require a classifier, but estimator is a {type(estimator).__name__}")
    estimator._get_model()
    return _map_predictions(estimator, "predict_proba", frame, pd.DataFrame(columns=estimator.classes_, dtype=float))


def _check_argument_types(estimator: Any, frame: Any) -> None:
    if not isinstance(estimator, Estimator):
        raise TypeError(f"estimator must be a clearwood estimator, got {type(estimator).__name__}")
    if not isinstance(frame, dd.DataFrame):
        raise TypeError(f"frame must be a Dask data frame, got {type(frame).__name__}; use dask.dataframe.from_pandas")


def _get_current_client() -> Client:
    try:
        return get_client()
    except ValueError:
        raise ValueError("no Dask client is running; start one with distributed.Client(), or pass client") from None


def _load_partition(
    names_by_key: dict[Any, str],
    target: Any,
    weight: Any,
    group: Any,
    is_classification: bool,
    partition: pd.DataFrame,
    model_fields: list[_core.Field],
) -> LoadedPartition:
    fields_by_name = {field.name: field for field in model_fields}
    columns = [
        make_column(name, partition[key], fields_by_name.get(name))
        for key, name in names_by_key.items()
        if key not in (target, weight, group)
    ]
    y = partition[target]
    if is_classification:
        columns.append(make_class_column(names_by_key[target], y, is_partition=True)[0])
        labels = y.drop_duplicates().dropna().head(MAX_LABELS)
    else:
        columns.append(make_numeric_column(names_by_key[target], y))
        labels = None
    if weight is not None:
        columns.append(make_numeric_column(names_by_key[weight], partition[weight]))
    if group not in (None, target, weight):
        columns.append(make_group_column(names_by_key[group], partition[group]))
    return LoadedPartition(_core.Table(columns), labels=labels)


def _map_predictions(estimator: Estimator, method_name: str, frame: dd.DataFrame, meta: Any) -> Any:
    meta.index = frame._meta.index
    return frame.map_partitions(_predict_partition, dask.delayed(estimator, pure=False), method_name, meta, meta=meta)


def _predict_partition(partition: pd.DataFrame, estimator: Estimator, method_name: str, meta: Any) -> Any:
    if partition.index.empty:
        return meta
    predictions = getattr(estimator, method_name)(partition)
    if isinstance(meta, pd.Series):
        return pd.Series(predictions, partition.index, meta.dtype, meta.name)
    return pd.DataFrame(predictions, partition.index, meta.columns)
