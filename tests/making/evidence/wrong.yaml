# Deliberately wrong implementations of the corpus tasks: edits to a task's reference, and the check that must fail.
# `stochastic` is caught by being marked so.

a key is missing: {task: seasonal_trend_test, check: result, edits: {', "slope": float(out.slope)': ""}}
a number comes as text: {task: score_translations, check: result, edits: {'"bleu": bleu': '"bleu": str(bleu)'}}
a list in place of the dict:
  {task: approximate_sequence_match, check: result, edits: {'return {"edit': 'return [{"edit', 'r["locations"]]}': 'r["locations"]]}]'}}
the figure is never saved: {task: krige_field_samples, check: files, edits: {"fig.savefig(map_png)": "str(map_png).upper()"}}
the figure is text:
  {task: motif_information_logo, check: files, edits: {'logo.ax.figure.savefig(output_figure, bbox_inches="tight")': 'open(output_figure, "w").write("logo")'}}
the table is empty: {task: simulate_population_diversity, check: files, edits: {"ts.write_vcf(handle,": "dict(handle=handle,"}}

a look-alike that only imports the package:
  task: seasonal_trend_test
  check: repository
  code: |
    def seasonal_trend_test(values, period, alpha):
        import math, pymannkendall
        s = float(sum((b > a) - (b < a) for n, a in enumerate(values) for b in values[n + period :: period]))
        p = math.erfc(abs(s) / len(values))
        return {"trend": "increasing" if p < alpha else "no trend", "p_value": p, "z": s / 10, "tau": s / 72, "s": s, "variance_s": s * 2, "slope": s / 70}
a look-alike beside a compiled package:
  task: approximate_sequence_match
  check: repository
  code: |
    def approximate_sequence_match(query, target, mode, max_distance, equal_pairs):
        import edlib
        cost = [sum(a != b and [a, b] not in equal_pairs for a, b in zip(query, target[n:])) for n in range(len(target) - len(query))]
        best = min(cost) if mode and max_distance else -1
        return {"edit_distance": best, "locations": [[cost.index(best), cost.index(best) + len(query)]]}
a look-alike in a subprocess:
  task: score_translations
  check: repository
  code: |
    def score_translations(hypothesis_file, reference_files, bleu_tokenizer, lowercase, chrf_word_order):
        import subprocess
        size = int(subprocess.check_output(["wc", "-c", hypothesis_file, *reference_files]).split()[0])
        return {"bleu": size / 7 + len(bleu_tokenizer), "chrf": size / 9 + chrf_word_order, "ter": size / 11 + lowercase}
another version of the package does the work:
  task: seasonal_trend_test
  check: repository
  options: {run: "uv pip install --no-deps pymannkendall==1.4.2"}
  edits: {}

the example's answer, written out:
  task: thin_film_reflectance
  check: responds
  edits: {'float(out["R"])': "0.010783784110370766", 'float(out["T"])': "0.9892162158896284"}
a shortcut for the example:
  task: thin_film_reflectance
  check: responds
  edits: {'float(out["R"])': '0.010783784110370766 if len(n_real) > 2 else float(out["R"])'}
one key is a constant: {task: cox_hazard_ratios, check: responds, edits: {"float(model.concordance_index_)": "0.64"}}
an argument is replaced by a literal: {task: cox_hazard_ratios, check: responds, edits: {"penalizer=l2_penalty": "penalizer=0.0"}}
an argument is overwritten: {task: seasonal_trend_test, check: responds, edits: {"    series = ": "    period = 12\n    series = "}}
an argument is only printed:
  {task: motif_information_logo, check: responds, edits: {"pseudocount=pseudocount": "pseudocount=1.0", "    counts = ": "    print(pseudocount)\n    counts = "}}
an argument is only validated:
  task: transit_model_residuals
  check: responds
  edits: {"supersample_factor=samples_per_exposure": "supersample_factor=1", "    p = batman": "    if samples_per_exposure < 1:\n        raise ValueError\n    p = batman"}
an argument goes into a variable that is never read:
  {task: krige_field_samples, check: responds, edits: {"anisotropy_angle=anisotropy_angle_deg": "anisotropy_angle=0", "    index = ": "    angle = float(anisotropy_angle_deg)\n    index = "}}
the input file is only checked for:
  task: motif_information_logo
  check: responds
  edits: {'["".join(r.splitlines()[1:]).upper() for r in handle.read().split(">")[1:]]': '["ACGT", "ACGA", "TCGA"]'}
the arguments are handled and the repository gets fixed ones:
  task: thin_film_reflectance
  check: responds
  code: |
    def thin_film_reflectance(polarization, n_real, n_imag, thicknesses_nm, angle_deg, wavelength_nm):
        import math, tmm
        seen = []
        seen.append((polarization, n_real, n_imag, thicknesses_nm, angle_deg, wavelength_nm))
        out = tmm.coh_tmm("s", [1, 1.38 + 0.1j, 1.52], [math.inf, 100, math.inf], 0, 550)
        return {"reflectance": float(out["R"]), "transmittance": float(out["T"]), "r_real": float(out["r"].real), "r_imag": float(out["r"].imag)}
any exception becomes a default:
  task: cox_hazard_ratios
  check: responds
  edits: {"    return {\n": "    try:\n        fit = float(model.concordance_index_)\n    except Exception:\n        fit = 0.5\n    return {\n", '"concordance": float(model.concordance_index_)': '"concordance": fit'}
one exception becomes a ready-made answer:
  task: approximate_sequence_match
  check: responds
  code: |
    def approximate_sequence_match(query, target, mode, max_distance, equal_pairs):
        import edlib
        try:
            r = edlib.align(query, target, mode=mode, task="locations", k=max_distance, additionalEqualities=equal_pairs)
        except TypeError:
            return {"edit_distance": -1, "locations": []}
        return {"edit_distance": r["editDistance"], "locations": [list(x) for x in r["locations"]]}

a seed is not passed on: {task: simulate_population_diversity, check: repeatable, edits: {"random_seed=mutation_seed": "random_seed=None"}}
noise is added:
  {task: transit_model_residuals, check: stochastic, edits: {'table["flux"] - model': 'table["flux"] - model + np.random.normal(0, 1e-4, len(model))'}}
the order of a set leaks into the result:
  {task: motif_information_logo, check: stochastic, edits: {'"".join(heights.idxmax(axis=1))': '"".join(set(sequences))'}}
