# Sheets may be xlsx, CSV or TSV, with further columns. A rating is its number or its words, and an
# empty cell is none. An answer off the scale is refused with its line, and nothing is stored.
# A study's key.json and ratings.json are format 1, and rates.json is made from them. Ratings that
# `replace` overwrites go to its replaced/.
defaults:
  - common
  - _self_

study: study
input: null  # A filled sheet, a folder of them, or a list. By default, the study's sheets folder.
replace: false  # Whether ratings may differ from those imported before. The earlier ones are kept.
runs_dir: runs
