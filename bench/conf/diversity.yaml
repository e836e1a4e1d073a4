defaults:
  - compare
  - _self_

metrics: [iou, wer, pted]
meaning: bertscore_rescaled_source  # Both outputs must reach a threshold on this.
thresholds: [0.85, 0.9, 0.95]
