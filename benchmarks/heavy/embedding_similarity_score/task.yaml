name: embedding_similarity_score
repo: {name: bert_score, url: "pypi:bert-score==0.3.13"}
requires: cpu
category: natural_language_processing
description: >-
  Score candidate sentences against reference sentences with BERTScore, using the pretrained model
  distilbert/distilbert-base-uncased from the Hugging Face hub, on the CPU. The two files have one sentence a line,
  in the same order. Do not rescale with a baseline.
arguments:
  - {name: candidates_file, type: str, description: Path of the candidate sentences.}
  - {name: references_file, type: str, description: Path of the reference sentences.}
  - {name: layer, type: int, description: "The layer whose output is compared, from 1 to 6."}
  - {name: idf, type: bool, description: Whether to weight tokens by their inverse document frequency in the references.}
returns:
  - {name: f1, type: list, description: "The F1 of each sentence, in order."}
  - {name: mean_precision, type: float, description: Precision averaged over the sentences.}
  - {name: mean_recall, type: float, description: Recall averaged over the sentences.}
example:
  arguments:
    - {name: candidates_file, value: /mount/input/candidates.txt}
    - {name: references_file, value: /mount/input/references.txt}
    - {name: layer, value: 5}
    - {name: idf, value: false}
  mount:
    - {source: weather_candidates.txt, target: candidates.txt}
    - {source: weather_references.txt, target: references.txt}
test_invocations:
  - name: weighted_early_layer
    arguments:
      - {name: candidates_file, value: /mount/input/c.txt}
      - {name: references_file, value: /mount/input/r.txt}
      - {name: layer, value: 2}
      - {name: idf, value: true}
    mount:
      - {source: lab_candidates.txt, target: c.txt}
      - {source: lab_references.txt, target: r.txt}
  - name: identical_sentences
    arguments:
      - {name: candidates_file, value: /mount/input/r.txt}
      - {name: references_file, value: /mount/input/r.txt}
      - {name: layer, value: 6}
      - {name: idf, value: false}
    mount:
      - {source: lab_references.txt, target: r.txt}
