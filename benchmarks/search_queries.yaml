# Paraphrases of what each corpus tool does, written and labelled by a model before the search existed.
# Weights and cut-offs are chosen on `tuning` alone; `held_out` gives the reported figure.
held_out:
  approximate_sequence_match:
    - locate a primer inside a read, allowing a few mismatches and indels
    - Levenshtein between two DNA strings
    - fuzzy substring search that tolerates typos
  cox_hazard_ratios:
    - does the treatment lower the risk of death after adjusting for age
    - survival regression for patients in a clinical trial
    - multivariable time-to-event analysis with people lost to follow-up
    - which risk factors predict how soon a relapse happens
  krige_field_samples:
    - predict soil contamination at unsampled locations from boreholes
    - geostatistical surface from rain gauge readings, with uncertainty
    - spatial prediction using a semivariogram
  motif_information_logo:
    - picture of how conserved each base of a transcription factor binding site is
    - stacked letter plot for a multiple alignment of peptides
    - visualise a position weight matrix
  score_translations:
    - how good is my English to German system compared with human references
    - automatic metrics for MT evaluation
    - n-gram overlap between generated sentences and gold ones
  seasonal_trend_test:
    - is monthly river nitrate going up over the years
    - nonparametric check for long-term change in data with a yearly cycle
    - detect a steady rise or fall in quarterly measurements with gaps
  simulate_population_diversity:
    - coalescent genealogies with mutations
    - generate synthetic SNP data for an expanding species
    - expected nucleotide diversity and Tajima's D under neutrality
    - make fake genomes to test my variant analysis pipeline
  thin_film_reflectance:
    - how much light bounces off an anti-glare coating
    - transfer matrix method for multilayer optics
    - Fresnel coefficients of a Bragg mirror at oblique incidence
  transit_model_residuals:
    - dip in a star's brightness when a planet passes in front of it
    - check Kepler photometry against a hot Jupiter's known parameters
    - Mandel and Agol eclipse curve
    - how well do these orbital elements explain my TESS observations
tuning:
  approximate_sequence_match:
    - fewest insertions, deletions and substitutions to turn one word into another
    - where does this barcode best fit in the contig
  cox_hazard_ratios:
    - effect of smoking on mortality in a cohort study
    - semiparametric model of failure times with censoring
  krige_field_samples:
    - map groundwater level between wells
    - Gaussian process estimate over geographic coordinates
  motif_information_logo:
    - WebLogo style graphic of promoter consensus
    - Shannon conservation per column of aligned proteins
  score_translations:
    - grade the output of a French to English model
    - quality of translated text
  seasonal_trend_test:
    - has temperature been climbing, month by month, over decades
    - rank-based drift test for periodic water quality records
  simulate_population_diversity:
    - Wright-Fisher drift giving variant calls
    - in silico haplotypes with crossover
  thin_film_reflectance:
    - optical response of an oxide layer on silicon
    - what share of a laser beam passes through a dielectric coating
  transit_model_residuals:
    - planetary occultation of its host star
    - subtract the predicted dimming from astronomical time series
