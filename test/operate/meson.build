executable('patient', 'patient.c', dependencies: uroce_dep)
