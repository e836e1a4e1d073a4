"""The suite's own outputs, which ship in the package. `docs/published.md` describes them."""
