name: sphere_scattering
repo: {name: miepython, url: "pypi:miepython==1.3.0"}
requires: cpu
category: optics
description: >-
  Compute Mie scattering by a homogeneous sphere in a clear medium. The sphere's refractive index is n with the
  absorption index k, both absolute and with k positive for an absorbing sphere; take care of the repository's sign
  convention. The wavelength is the one in vacuum.
arguments:
  - {name: n, type: float, description: Real part of the sphere's refractive index.}
  - {name: k, type: float, description: "Absorption index of the sphere, zero or positive."}
  - {name: n_medium, type: float, description: Refractive index of the medium.}
  - {name: diameter_nm, type: float, description: Diameter of the sphere in nanometres.}
  - {name: wavelength_nm, type: float, description: Vacuum wavelength in nanometres.}
  - {name: angles_deg, type: list, description: Scattering angles in degrees; 0 is forward.}
returns:
  - {name: q_extinction, type: float, description: Extinction efficiency.}
  - {name: q_absorption, type: float, description: Absorption efficiency.}
  - {name: anisotropy, type: float, description: Mean cosine of the scattering angle.}
  - {name: intensity, type: list, description: "Unpolarised scattered intensity at each angle, normalised as the repository does."}
example:
  arguments: {n: 0.47, k: 2.4, n_medium: 1.33, diameter_nm: 80.0, wavelength_nm: 532.0, angles_deg: [0.0, 90.0, 180.0]}
test_invocations:
  - name: weakly_absorbing_bead
    arguments: {n: 1.59, k: 0.001, n_medium: 1.33, diameter_nm: 2000.0, wavelength_nm: 633.0, angles_deg: [5.0, 30.0]}
  - name: soot_in_air
    arguments: {n: 1.75, k: 0.44, n_medium: 1.0, diameter_nm: 300.0, wavelength_nm: 550.0, angles_deg: [45.0]}
