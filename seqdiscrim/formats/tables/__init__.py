"""Readers of the tables that people bring: labels, losses, sample sheets and features."""

from seqdiscrim.formats.tables.features import (
    FeatureTable,
    feature_table_from,
    stream_feature_table,
)
from seqdiscrim.formats.tables.labels import LabelTable, read_labels
from seqdiscrim.formats.tables.lookups import Sample, read_loss, read_samples

__all__ = [
    "FeatureTable",
    "LabelTable",
    "Sample",
    "feature_table_from",
    "read_labels",
    "read_loss",
    "read_samples",
    "stream_feature_table",
]
