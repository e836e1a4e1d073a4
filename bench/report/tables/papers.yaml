# Figures as the papers print them. A row's values follow its table's columns.
shared:
  - &rd_models
    Source: control
    Reference: control
    PG-IL: supervised
    DiPS: supervised
    BART: supervised
    MT: "bilingual: WMT19"
    R-VQVAE: unsupervised
    CGMH@top: unsupervised
    CGMH@30: unsupervised
    CGMH@45: unsupervised
    RD@top: &rd_pair "unsupervised: 1.5B each way, OpenWebText"
    RD@30: *rd_pair
    RD@45: *rd_pair
  - &iwslt_models
    BP-CE: &iwslt_model 6 + 6 layers, 220K pairs of IWSLT
    BP-vMF: *iwslt_model
    ParaCE: *iwslt_model
    PARAvMF: *iwslt_model
    without the source's start token: *iwslt_model
    without autoencoding: *iwslt_model
  - &large_models
    ParaCE: &large_model 6 + 6 layers, 2M pairs
    PARAvMF: *large_model
  - &diversity_note Its models keep other sentences than ours do, and its trees come from CoreNLP.

tables:
  rd_table1:
    source: West et al. (2021), Table 1
    note: >-
      Its 1,000 test pairs are unpublished and differ from ours. Its BLEU fits BLEU-2 best. Its
      human ratings cover 204 pairs. RD@45's novelty is from its Table 4; Table 1 misprints it.
    n: 1000
    models: *rd_models
    columns: [sari, bleu2, meteor, terp, human_overall, novelty]
    rows:
      Source: [17.8, 56.0, 37.6, 48.0, null, 0.0]
      Reference: [91.9, 100.0, 100.0, 0.0, 71.7, 43.9]
      PG-IL: [32.8, 49.1, 33.8, 49.0, 29.4, 24.4]
      DiPS: [38.8, 41.0, 27.9, 56.0, 36.6, 48.5]
      BART: [36.1, 44.7, 34.7, 66.0, 46.1, 35.2]
      MT: [35.6, 48.1, 33.5, 52.0, 59.3, 26.8]
      R-VQVAE: [27.2, 43.6, 32.3, 60.0, 33.5, 26.2]
      CGMH@top: [32.3, 42.0, 28.2, 59.0, 27.0, 27.6]
      CGMH@30: [33.9, 40.9, 27.5, 60.0, 31.5, 29.7]
      CGMH@45: [32.6, 33.8, 23.4, 65.0, 15.8, 44.5]
      RD@top: [29.0, 49.9, 33.9, 52.0, 27.5, 20.8]
      RD@30: [40.0, 46.8, 32.2, 57.0, 63.2, 30.0]
      RD@45: [38.6, 39.9, 28.9, 65.0, 61.1, 45.0]
  rd_table4:
    source: West et al. (2021), Table 4
    note: Its 1,000 test pairs are unpublished and differ from ours.
    n: 1000
    models: *rd_models
    columns: [rouge1, rouge2, bleurt, bertscore, novelty]
    rows:
      Source: [70.1, 47.0, 19.9, 95.2, 0.0]
      Reference: [100.0, 100.0, 99.3, 100.0, 43.9]
      PG-IL: [66.6, 44.0, 11.1, 94.7, 24.4]
      DiPS: [56.7, 33.7, -29.5, 92.7, 48.5]
      BART: [63.6, 41.6, 9.6, 94.4, 35.2]
      MT: [64.7, 39.8, 16.7, 94.8, 26.8]
      R-VQVAE: [68.2, 32.0, -7.6, 93.2, 26.2]
      CGMH@top: [55.6, 29.6, -53.6, 92.1, 27.6]
      CGMH@30: [54.5, 28.3, -58.9, 91.9, 29.7]
      CGMH@45: [48.5, 22.1, -80.9, 90.7, 44.5]
      RD@top: [65.8, 42.3, 15.3, 94.8, 20.8]
      RD@30: [62.1, 38.0, 7.7, 94.2, 30.0]
      RD@45: [56.8, 31.1, -1.9, 93.5, 45.0]
  rd_table2:
    source: West et al. (2021), Table 2
    note: It has human ratings alone, of 1,000 stories.
    n: 1000
    models:
      Human: control
      COMeT-Emb+GPT2: &gpt2_large "supervised: GPT-2 large"
      COMeT-Txt+GPT2: *gpt2_large
      O1-O2-Only: *gpt2_large
      GPT2-Fixed: unsupervised
      RD: *rd_pair
    columns: [human_follows, human_explains, human_links, human_story]
    rows:
      Human: [86.7, 84.3, 78.0, 83.8]
      COMeT-Emb+GPT2: [72.4, 61.9, 55.1, 60.1]
      COMeT-Txt+GPT2: [72.1, 60.3, 54.6, 59.4]
      O1-O2-Only: [72.5, 61.6, 55.7, 60.9]
      GPT2-Fixed: [24.2, 21.0, 18.5, 19.3]
      RD: [56.7, 55.3, 46.2, 50.0]
  rd_table6:
    source: West et al. (2021), Table 6
    note: It does not say which test pairs it used. Its BLEU fits BLEU-2 best.
    n: null
    models: *rd_models
    columns: [sari, bleu2, meteor, terp, novelty]
    rows:
      Source: [13.6, 36.7, 25.0, 75.0, 0.0]
      Reference: [90.7, 100.0, 100.0, 0.0, 63.3]
      MT: [36.1, 29.4, 22.1, 80.0, 30.4]
      R-VQVAE: [31.1, 25.2, 21.0, 90.0, 40.4]
      CGMH@top: [32.7, 28.2, 19.8, 77.0, 25.5]
      CGMH@30: [33.2, 26.3, 18.7, 78.0, 30.1]
      CGMH@45: [31.8, 20.0, 15.0, 83.0, 46.9]
      RD@top: [31.4, 27.2, 19.9, 86.0, 37.0]
      RD@30: [31.4, 27.2, 19.9, 86.0, 37.0]
      RD@45: [36.4, 25.5, 18.9, 89.0, 47.0]
  rd_table7:
    source: West et al. (2021), Table 7
    note: It uses every judged segment, and a 1.5B model for the Reflective Score.
    n: null
    columns: [tau]
    rows: {}
    at:
      cs-en:
        {Reflective Score: [0.357], chrF+: [0.288], sentBLEU: [0.233], CharacTER: [0.256],
         BEER: [0.295], ITER: [0.198], RUSE: [0.347], chrF: [0.288],
         meteor++: [0.270], YiSi-1: [0.319], YiSi-0: [0.301], BLEND: [0.322],
         YiSi-1 srl: [0.317], UHH TSKM: [0.274]}
      de-en:
        {Reflective Score: [0.490], chrF+: [0.479], sentBLEU: [0.415], CharacTER: [0.450],
         BEER: [0.481], ITER: [0.396], RUSE: [0.498], chrF: [0.479],
         meteor++: [0.457], YiSi-1: [0.488], YiSi-0: [0.474], BLEND: [0.492],
         YiSi-1 srl: [0.483], UHH TSKM: [0.436]}
      et-en:
        {Reflective Score: [0.364], chrF+: [0.332], sentBLEU: [0.285], CharacTER: [0.286],
         BEER: [0.341], ITER: [0.235], RUSE: [0.368], chrF: [0.328],
         meteor++: [0.329], YiSi-1: [0.351], YiSi-0: [0.330], BLEND: [0.354],
         YiSi-1 srl: [0.345], UHH TSKM: [0.300]}
  rd_table8:
    source: West et al. (2021), Table 8
    note: Its models have 1.5B parameters each way, and its 1,000 test pairs differ from ours.
    n: 1000
    columns: [sari, bleu2, meteor, terp, novelty]
    rows:
      80 contexts@top: [29.0, 49.9, 33.9, 52.0, 20.8]
      80 contexts@30: [40.0, 46.8, 32.2, 57.0, 30.0]
      80 contexts@45: [38.6, 39.9, 28.9, 65.0, 45.0]
      40 contexts@top: [31.3, 46.6, 31.8, 56.0, 28.4]
      40 contexts@30: [39.4, 44.2, 30.6, 59.0, 35.6]
      40 contexts@45: [38.3, 39.3, 28.0, 65.0, 46.1]
      20 contexts@top: [34.1, 43.0, 29.8, 61.0, 37.4]
      20 contexts@30: [34.1, 43.0, 29.8, 61.0, 37.4]
      20 contexts@45: [38.5, 39.6, 28.0, 65.0, 45.8]
      6 contexts@top: [33.3, 33.2, 23.8, 71.0, 56.3]
      6 contexts@30: [33.3, 33.2, 23.8, 71.0, 56.3]
      6 contexts@45: [33.3, 33.2, 23.8, 71.0, 56.3]
  rd_table9:
    source: West et al. (2021), Table 9
    note: >-
      Its models have 1.5B parameters each way, and its 1,000 test pairs differ from ours. Its row
      for 10 uniform contexts repeats one of its Table 8, and is left out.
    n: 1000
    columns: [sari, bleu2, meteor, terp, novelty]
    rows:
      6 learned@top: [33.3, 33.2, 23.8, 71.0, 56.3]
      6 uniform@top: [29.6, 20.1, 16.8, 89.0, 76.7]
      10 learned@top: [34.2, 37.3, 26.4, 65.0, 48.2]
  paravmf_table1_en:
    source: Jegadeesan et al. (2021), Table 1
    note: &iwslt_note It trains on TED talks, and tests on 2,331 tokenised segments. Its code tests on tst2015 and tst2016, and we on tst2013 and tst2014.
    n: 2331
    models: *iwslt_models
    columns: [bertscore_rescaled_source, meteor_nltk_source]
    rows: {BP-CE: [75.0, 75.0], BP-vMF: [72.1, 72.2], ParaCE: [83.5, 87.4], PARAvMF: [88.6, 91.6]}
  paravmf_table1_fr:
    source: Jegadeesan et al. (2021), Table 1
    note: *iwslt_note
    n: 2331
    models: *iwslt_models
    columns: [bertscore_rescaled_source, meteor_source]
    rows: {BP-CE: [69.4, 67.5], BP-vMF: [65.5, 64.2], ParaCE: [82.3, 81.6], PARAvMF: [87.2, 86.4]}
  paravmf_table2_en:
    source: Jegadeesan et al. (2021), Table 2
    note: *diversity_note
    models: *iwslt_models
    columns: [iou, wer, pted]
    rows: {}
    kept: {0.85: 710, 0.9: 539, 0.95: 300}
    at:
      0.85: {ParaCE: [94.3, 4.0, 0.5], PARAvMF: [92.4, 4.1, 0.42]}
      0.9: {ParaCE: [96.2, 2.6, 0.34], PARAvMF: [94.5, 2.9, 0.29]}
      0.95: {ParaCE: [98.8, 0.8, 0.15], PARAvMF: [97.7, 1.2, 0.16]}
  paravmf_table2_fr:
    source: Jegadeesan et al. (2021), Table 2
    note: *diversity_note
    models: *iwslt_models
    columns: [iou, wer, pted]
    rows: {}
    kept: {0.85: 710, 0.9: 580, 0.95: 380}
    at:
      0.85: {ParaCE: [94.3, 3.9, 0.55], PARAvMF: [92.7, 4.1, 0.42]}
      0.9: {ParaCE: [96.1, 2.6, 0.34], PARAvMF: [94.5, 2.9, 0.29]}
      0.95: {ParaCE: [98.7, 0.8, 0.15], PARAvMF: [97.7, 1.2, 0.16]}
  paravmf_table3:
    source: Jegadeesan et al. (2021), Table 3
    note: Its sample of ParaNMT is unpublished and differs from ours.
    n: null
    models: {<<: *iwslt_models, ParaNMT: "back-translation, about 70M pairs"}
    columns: [bertscore_rescaled_source, meteor_nltk_source]
    rows:
      ParaNMT: [61.6, 62.1]
      BP-vMF: [44.6, 57.4]
      BP-CE: [45.0, 60.4]
      ParaCE: [65.9, 81.7]
      PARAvMF: [68.9, 83.9]
  paravmf_table4a:
    source: Jegadeesan et al. (2021), Table 4a
    note: &large_note Its training sample and its test set are unpublished; ours is IWSLT's.
    n: null
    models: *large_models
    columns: [bertscore_rescaled_source, meteor_nltk_source]
    rows: {ParaCE: [62.2, 73.6], PARAvMF: [71.6, 79.6]}
  paravmf_table4b:
    source: Jegadeesan et al. (2021), Table 4b
    note: *large_note
    models: *large_models
    columns: [iou, wer, pted]
    rows: {}
    kept: {0.85: 559, 0.9: 327, 0.95: 196}
    at:
      0.85: {ParaCE: [85.5, 11.9, 1.43], PARAvMF: [82.5, 12.4, 1.42]}
      0.9: {ParaCE: [91.2, 7.0, 0.81], PARAvMF: [87.9, 8.3, 0.64]}
      0.95: {ParaCE: [95.9, 3.3, 0.28], PARAvMF: [93.9, 3.9, 0.29]}
  paravmf_table7:
    source: Jegadeesan et al. (2021), Table 7
    note: *iwslt_note
    n: 2331
    models: *iwslt_models
    columns: [bleu_source, bertscore_rescaled_source, meteor_nltk_source]
    rows:
      PARAvMF: [64.0, 88.6, 91.6]
      without the source's start token: [0.86, 46.0, 12.0]
      without autoencoding: [0.85, 46.0, 12.1]
  upsa:
    source: Liu et al. (2020)
    note: Its figures are means of sentence BLEU, as ours are here.
    n: 20000
    models: {UPSA: unsupervised}
    columns:
      - bleu@level=sentence+normalize=False+smooth=floor+tokenize=none
      - ibleu@alpha=0.9+level=sentence+normalize=False+smooth=floor+tokenize=none
    rows: {UPSA: [18.21, 12.03]}
  diffuseq_table1:
    source: Gong et al. (2023), Table 1
    note: >-
      Its figures are multiplied by 100. Its BLEU is a mean of NLTK's smoothed sentence BLEU, and
      its BERTScore is of DeBERTa, so neither compares with ours. DiffuSeq's outputs are each
      chosen from ten samples.
    n: 2500
    models:
      GRU-attention: supervised
      Transformer-base: supervised
      GPT2-base FT: supervised
      GPT2-large FT: supervised
      GPVAE-T5: supervised
      NAR-LevT: supervised
      DiffuSeq: supervised
    columns: [bleu@theirs, rougeL, bertscore@theirs]
    rows:
      GRU-attention: [18.94, 51.29, 77.63]
      Transformer-base: [27.22, 57.48, 83.81]
      GPT2-base FT: [19.80, 52.12, 82.46]
      GPT2-large FT: [20.59, 54.15, 83.63]
      GPVAE-T5: [24.09, 58.86, 84.66]
      NAR-LevT: [22.68, 57.95, 83.44]
      DiffuSeq: [24.13, 58.80, 83.65]
