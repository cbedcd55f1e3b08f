"""Measures reckon's overhead beside native runs and its peers."""
