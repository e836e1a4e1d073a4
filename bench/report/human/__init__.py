"""Human evaluation: rating sheets out, and rates with their agreement back in."""
