"""Evaluations, trainings and keypoint studies: their records, jobs, commands and pages."""
