defaults:
  - rd_anlg
