# @package _global_
defaults:
  - rd_anlg
