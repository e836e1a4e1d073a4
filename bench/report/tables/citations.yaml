# What a paragraph of methods cites, as keys of references.bib.

systems:  # By class: what to call it, and then its keys. Controls have none.
  AuthorsOutputs: [its authors' released outputs, &paravmf jegadeesan-etal-2021-improving]
  CGMH: [CGMH, &cgmh miao-etal-2019-cgmh]
  CheckedRewording: [the suite's variant of PARAvMF, *paravmf]
  Comet: [a baseline with COMeT's inferences, &anlg bhagavatula-etal-2020-abductive]
  DiPS: [DiPS, &dips kumar-etal-2019-submodular]
  FixedGPT2: [GPT2-Fixed, *anlg]
  GRF: [GRF's released outputs, ji-etal-2020-language]
  LLM: [a prompted language model]
  PGIL: [PG-IL, &pg_il du-ji-2019-empirical]
  Pivot: [bilingual pivoting, &pivoting mallinson-etal-2017-paraphrasing, *paravmf]
  Prompted: [a prompted model]
  RVQVAE: [R-VQVAE, &rvqvae roy-grangier-2019-unsupervised]
  ReflectiveDecoding: [Reflective Decoding, &rd west-etal-2021-reflective]
  ReflectiveInfilling: [Reflective Decoding, *rd]
  ReflectivePlus: [the suite's variant of Reflective Decoding, *rd]
  RoundTrip: [round-trip translation, *pivoting]
  Seq2Seq: [a fine-tuned encoder-decoder]
  TunedGPT2: [O1-O2-Only, *anlg]
  UPSA: [UPSA's released outputs, &upsa liu-etal-2020-unsupervised]
  ZeroShot: [zero-shot paraphrasing by a translation model, *paravmf]

tasks:  # Likewise.
  ANLG: [αNLG, *anlg]
  IWSLT: [IWSLT 2016, &iwslt cettolo-etal-2016-iwslt]
  IWSLTAuthors: [the PARAvMF authors' sample of IWSLT, *iwslt, *paravmf]
  MRPC: [MRPC, dolan-brockett-2005-automatically]
  MSCOCO: [MSCOCO as QCPG split it, lin-etal-2014-microsoft, &qcpg bandel-etal-2022-quality]
  ParaBank2: [ParaBank 2 as QCPG split it, hu-etal-2019-large, *qcpg]
  ParaNMT: [ParaNMT, wieting-gimpel-2018-paranmt]
  ParaSCI: [ParaSCI, dong-etal-2021-parasci]
  Quora: [Quora Question Pairs as the suite splits it, &quora iyer-etal-2017-first]
  QuoraDiffuSeq: [Quora Question Pairs as DiffuSeq split it, *quora, &diffuseq gong-etal-2023-diffuseq]
  QuoraUPSA: [Quora Question Pairs as UPSA split it, *quora, *upsa]
  Sample: [the suite's model-written sample]
  Tatoeba: [Tatoeba, tatoeba-2019]
  Twitter: [the Twitter URL corpus, lan-etal-2017-continuously]
  WikiAnswers: [WikiAnswers as QCPG split it, fader-etal-2014-open, *qcpg]

metrics:  # By name. Those without a key are the suite's own.
  bert_ibleu: [niu-etal-2021-unsupervised]
  bertscore: &bertscore [zhang-etal-2020-bertscore]
  bertscore_rescaled: *bertscore
  bleu: &bleu [papineni-etal-2002-bleu, &sacrebleu post-2018-call]
  bleu2: *bleu
  bleurt: [sellam-etal-2020-bleurt]
  chrf: [popovic-2015-chrf, *sacrebleu]
  copy_rate: []
  fluency: []
  good_candidates: []
  ibleu: [sun-zhou-2012-joint]
  iou: [*paravmf]
  llm_judge: []
  meaning: []
  meteor: [denkowski-lavie-2014-meteor]
  meteor_nltk: [banerjee-lavie-2005-meteor]
  novelty: [*rd]
  parascore: [shen-etal-2022-evaluation]
  pted: [*paravmf]
  quality: []
  reflective: [*rd]
  reworded: []
  rouge1: &rouge [lin-2004-rouge]
  rouge2: *rouge
  rougeL: *rouge
  sari: [&sari xu-etal-2016-optimizing]
  sari_easse: [*sari, alva-manchego-etal-2019-easse]
  self_bleu: [zhu-etal-2018-texygen]
  ter: [snover-etal-2006-study, *sacrebleu]
  terp: &terp [snover-etal-2009-ter]
  terp_meteor: *terp
  valid: []
  wer: [*paravmf]

mentions:  # Patterns for the label of one of our systems, and for a paper's rows and their source.
  '\bgpt2\b': radford-etal-2019-language
  '\broberta-(base|large)\b': liu-etal-2019-roberta
  '\bbart-(base|large)\b|\bBART\b': lewis-etal-2020-bart
  '(?<!flan-)\bt5-(small|base|large)\b': raffel-etal-2020-exploring
  '\bflan-t5-': chung-etal-2024-scaling
  '\bopus-mt-': tiedemann-thottingal-2020-opus
  '\bSmolLM2-': allal-etal-2025-smollm2
  '\bQwen2\.5-': qwen-2024-party
  '\bCGMH\b': *cgmh
  '\bDiPS\b': *dips
  '\bPG-IL\b': *pg_il
  '\bR-VQVAE\b': *rvqvae
  '\bO1-O2-Only\b': *anlg
  'Liu et al\. \(2020\)': *upsa
  'Gong et al\. \(2023\)': *diffuseq
  'West et al\. \(2021\)': *rd
  'Jegadeesan et al\. \(2021\)': *paravmf
