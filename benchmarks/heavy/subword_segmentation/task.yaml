name: subword_segmentation
repo: {name: subword-nmt, url: "pypi:subword-nmt==0.3.6"}
requires: cpu
category: machine_translation
description: >-
  Run the repository's two scripts as a pipeline. First learn a byte pair encoding from a training text, keeping the
  script's default minimum frequency; then apply those codes to another text and save the segmented text. Both texts
  are UTF-8 and already tokenised.
arguments:
  - {name: training_file, type: str, description: Path of the text to learn from.}
  - {name: text_file, type: str, description: Path of the text to segment.}
  - {name: merges, type: int, description: The most merge operations to learn.}
  - {name: separator, type: str, description: What is appended to each subword that does not end a word.}
  - {name: output_file, type: str, description: Path of the segmented text to write; create its folder if it is missing.}
returns:
  - {name: n_merges, type: int, description: "How many merges were learnt, not counting the header of the codes."}
  - {name: n_subwords, type: int, description: The number of whitespace-separated units in the segmented text.}
  - {name: first_line, type: str, description: "The first segmented line, without its line ending."}
example:
  arguments:
    - {name: training_file, value: /mount/input/train.txt}
    - {name: text_file, value: /mount/input/text.txt}
    - {name: merges, value: 30}
    - {name: separator, value: "@@"}
    - {name: output_file, value: /mount/output/text.bpe}
  mount:
    - {source: english.txt, target: train.txt}
    - {source: unseen.txt, target: text.txt}
test_invocations:
  - name: more_merges_than_there_are
    arguments:
      - {name: training_file, value: /mount/input/english.txt}
      - {name: text_file, value: /mount/input/unseen.txt}
      - {name: merges, value: 5000}
      - {name: separator, value: "+"}
      - {name: output_file, value: /mount/output/deep/all.bpe}
    mount:
      - {source: english.txt, target: english.txt}
      - {source: unseen.txt, target: unseen.txt}
  - name: accents
    arguments:
      - {name: training_file, value: /mount/input/french.txt}
      - {name: text_file, value: /mount/input/french.txt}
      - {name: merges, value: 12}
      - {name: separator, value: "@@"}
      - {name: output_file, value: /mount/output/french.bpe}
    mount:
      - {source: french.txt, target: french.txt}
