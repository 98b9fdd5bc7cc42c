def subword_segmentation(training_file, text_file, merges, separator, output_file):
    import os
    import subprocess
    import sys
    import tempfile

    def script(name, *arguments):
        subprocess.check_call([sys.executable, os.path.join(os.environ["TOOLMAKER_REPO"], "subword_nmt", name), *arguments])

    os.makedirs(os.path.dirname(output_file), exist_ok=True)
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as codes:
        script("learn_bpe.py", "-i", training_file, "-o", codes.name, "-s", str(merges))
        script("apply_bpe.py", "-i", text_file, "-c", codes.name, "-o", output_file, "-s", separator)
        learnt = len(codes.readlines()) - 1
    with open(output_file, encoding="utf-8") as file:
        text = file.read()
    return {"n_merges": learnt, "n_subwords": len(text.split()), "first_line": text.splitlines()[0]}
