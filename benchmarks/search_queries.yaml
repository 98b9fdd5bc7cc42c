# Paraphrases of what each corpus tool does, written and labelled by a model.
# Weights and cut-offs are chosen on `tuning` alone; `held_out`, written before the search, gives the reported figure.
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
    - how different are two spellings
    - find an adapter in sequencing data despite errors
    - best inexact occurrence of a short pattern in a long text
    - fewest insertions, deletions and substitutions to turn one word into another
    - where does this barcode best fit in the contig
  cox_hazard_ratios:
    - relative risk of readmission over time by drug dose
    - prognostic value of a biomarker for overall survival
    - what makes customers churn sooner, when some have not left yet
    - effect of smoking on mortality in a cohort study
    - semiparametric model of failure times with censoring
  krige_field_samples:
    - estimate ore grade between drill holes
    - best linear unbiased predictor for point observations on a map
    - contour a pollutant measured at monitoring stations
    - map groundwater level between wells
    - Gaussian process estimate over geographic coordinates
  motif_information_logo:
    - show the nucleotide preferences around splice junctions
    - which residues are invariant in this protein family, as a chart
    - consensus pattern of enhancer DNA as an image
    - WebLogo style graphic of promoter consensus
    - Shannon conservation per column of aligned proteins
  score_translations:
    - compare two language models' German output with a professional's
    - benchmark a seq2seq system on a WMT test set
    - character F-score and edit rate of candidate sentences
    - grade the output of a French to English model
    - quality of translated text
  seasonal_trend_test:
    - is annual streamflow declining once wet and dry months are allowed for
    - significance and rate of warming in a climate record
    - are sales growing year on year, without assuming normality
    - has temperature been climbing, month by month, over decades
    - rank-based drift test for periodic water quality records
  simulate_population_diversity:
    - random genealogy and polymorphisms for a sample of people
    - null distribution of segregating sites
    - artificial genotype data under a demographic history
    - Wright-Fisher drift giving variant calls
    - in silico haplotypes with crossover
  thin_film_reflectance:
    - design a quarter-wave dielectric filter
    - absorption in each layer of a solar cell
    - Brewster angle behaviour of coated glass
    - optical response of an oxide layer on silicon
    - what share of a laser beam passes through a dielectric coating
  transit_model_residuals:
    - synthetic light curve of an extrasolar world
    - goodness of fit of a planet's size and inclination to stellar photometry
    - depth of the shadow that a Neptune casts on its sun
    - planetary occultation of its host star
    - subtract the predicted dimming from astronomical time series
