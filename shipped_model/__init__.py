"""`make model`: the build of the model that ships in the package. docs/model-card.md describes it."""
