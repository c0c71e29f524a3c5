"""`gkadp reproduce`: the experiments of the paper's section 4, and their figures."""
