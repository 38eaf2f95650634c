"""The choices in collective classification, cheap enough to import for `--help`."""

SIMILARITY = ("no-bayes-vecsim", "no-bayes-avgsim")  # these two need each node's words
CLASSIFIERS = ("wvrn", "prn", "cdrn-norm-cos", "no-bayes", "nolb-lr-distrib", *SIMILARITY)
INFERENCES = ("null", "iterative", "relaxation")
NEXT = "next"  # the type of the link from a state to the same user's next one
