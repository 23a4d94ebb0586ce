"""The k-NN logging recommender, its posterior, the simulator and the honest predictors."""
