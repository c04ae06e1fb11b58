"""Every constant that was tuned on real scans. `benchmarks/shred_refit.py` fits them again.

They were fitted on ten pages of S-Marques, five of S-ISRI-OCR and eleven of S-CDIP. Each heading
names what its constants were chosen to get right. Modules read them as `tuned.NAME`, so that the
script can try other values.
"""

# Joins by their print.

#: A column at a piece's side is cut off if the log of its share of the usual ink passes this.
RIM_SHADE = 0.25
#: Rows over which a piece from a sheet is blurred.
SOFTENING = 1.5
#: The weight of each patch shape. All are small, since neighbouring rows repeat one another.
FINE_WEIGHT = 0.01
TALL_WEIGHT = 0.012
COARSE_WEIGHT = 0.012
DETAIL_WEIGHT = 0.02
SPACING_WEIGHT = 0.02
#: A code counts for less once it is this many times as frequent as the mean.
COMMON_CODE = 1.0
#: How far two edges may slide against each other, as a share of their height.
SLIDE = 0.02
#: Nats for each row by which their offset changes on the way down.
SLIP = 0.4

# Joins by their contours.

#: The bumps that count lie between these two Gaussian blurs, in samples.
FINEST_BUMP = 0.5
BROADEST_BUMP = 12.0
#: An edge whose median bump is fewer pixels than this is straight, but for the pixels' steps.
LEAST_ROUGHNESS = 0.2
#: Unrelated contours seldom match by more standard deviations than this.
CHANCE_MATCH = 4.5
#: Nats for each unit by which a match's square exceeds that of `CHANCE_MATCH`.
CONTOUR_WEIGHT = 6.0
#: Contours that earn this many nats are surely two sides of one cut.
SURE_MATCH = 27.0

# Pages: which strips they keep, which are upside down, and where they end.

#: A strip that seems blank is kept if its specks earn this many nats in some join.
TRACE = 10.0
#: No strip is turned if this share of edges fit either way up, to within so many typical joins.
TIED_SHARE = 0.25
TURNING_TIE = 0.04
#: Many are upside down if more than this share of the edges with a clear preference prefer a turn.
TURNED_SHARE = 0.12
#: If few are, a join with a turn costs this many typical joins, or near-blank strips would turn.
TURNING_PENALTY = 0.3
#: What a white edge earns as a page's margin, in typical joins. A wholly white strip earns twice.
MARGIN_REWARD = 0.5

# Doubt, and missing strips.

#: The unit of confidence among strips is at least this many nats.
LEAST_UNIT = 40.0
#: A join of strips is doubtful if its fit is below this.
POOR_FIT = 0.3
#: It spans a gap if its fit is below this, and it earns less than this share of the usual score.
GAP_FIT = 0.2
GAP_SHARE = 0.4
#: A page's confidences are divided by 1, plus this times the share of them that are doubtful.
DISTRUST = 2.0

# Sorting a bag.

#: Each edge is scored in full against this many others.
SHORTLIST = 64
#: An edge is white if this share of the strip's width is blank all the way down it.
WHITE = 0.08
#: A join with this share of its expected score may make a page of any width.
FIRM = 0.6
#: Correlations between the lines of two strips.
ALIKE = 0.45
VERY_ALIKE = 0.6
#: A run of strips that is narrower than this share of their length is always put with another.
SCRAP = 0.13
#: The likeness that a page forfeits for being as wide as it is long.
WIDTH_COST = 0.3
