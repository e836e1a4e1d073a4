# Translates to German and back, with two T5 models.
defaults:
  - roundtrip
  - _self_

out: google-t5/t5-small
back: google/flan-t5-base
out_prompt: "translate English to German: {source}"
back_prompt: "translate German to English: {source}"
