"""Every patch of Panel, panel-material-ui and Bokeh. Each names its versions and has a test in tests/app/compat
or tests/browser/test_patches.py.
"""
