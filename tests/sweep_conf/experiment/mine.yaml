defaults: [rd_table1, _self_]
rows:
  rd: null
  cgmh: null
  roundtrip: null
  seq2seq: null
  prompted: null
  "=1+1 <script> ${x}": {system: outputs, settings: {path: "my outputs é.txt"}, model: "50% of _it_"}
