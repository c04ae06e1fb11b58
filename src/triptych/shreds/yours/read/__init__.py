"""Step 1: from files and options to checked input: a `Bag` of pictures, or a `FeatureFile`."""

from triptych.shreds.yours.read.edge_values import FeatureFile, read_features
from triptych.shreds.yours.read.inputs import Bag, read_bag

__all__ = ["Bag", "FeatureFile", "read_bag", "read_features"]
