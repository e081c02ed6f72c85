"""The models that satdlint uses unless `--models` names others."""
