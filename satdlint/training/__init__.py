"""Fits, exports and evaluates models. The only importer of scikit-learn."""
