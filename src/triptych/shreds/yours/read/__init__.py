"""Step 1: from files and options to checked input: a `Bag` of pictures, or a `FeatureFile`."""

from triptych.shreds.yours.read.bag import Bag, read_bag
from triptych.shreds.yours.read.features import FeatureFile, read_features

__all__ = ["Bag", "FeatureFile", "read_bag", "read_features"]
