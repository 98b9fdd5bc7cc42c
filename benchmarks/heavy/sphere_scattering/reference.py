def sphere_scattering(n, k, n_medium, diameter_nm, wavelength_nm, angles_deg):
    import miepython
    import numpy as np

    index, size = complex(n, -k) / n_medium, np.pi * diameter_nm * n_medium / wavelength_nm
    extinction, scattering, _, anisotropy = miepython.mie(index, size)
    intensity = miepython.i_unpolarized(index, size, np.cos(np.radians(angles_deg)))
    return {
        "q_extinction": float(extinction),
        "q_absorption": float(extinction - scattering),
        "anisotropy": float(anisotropy),
        "intensity": [float(value) for value in intensity],
    }
