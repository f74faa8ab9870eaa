"""Sends a pulse along a waveguide with Meep, and prints the flux that comes through."""

import meep  # type: ignore[import-not-found]

meep.verbosity(0)
guide = meep.Block(meep.Vector3(meep.inf, 1, meep.inf), material=meep.Medium(epsilon=12))
pulse = meep.Source(meep.GaussianSource(0.15, fwidth=0.1), meep.Ez, meep.Vector3(-6))
simulation = meep.Simulation(
    cell_size=meep.Vector3(16, 8),
    resolution=20,
    boundary_layers=[meep.PML(1)],
    geometry=[guide],
    sources=[pulse],
)
screen = meep.FluxRegion(center=meep.Vector3(6), size=meep.Vector3(0, 4))
monitor = simulation.add_flux(0.15, 0, 1, screen)
simulation.run(until=150)
print(f"flux = {meep.get_fluxes(monitor)[0]:.10f}")
