"""The genetic programming engine under `GPClassifier`, `GPEnsembleClassifier` and `GPFeatures`."""
