"""The jobs: the only place where the store meets the rest."""
