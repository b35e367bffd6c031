model_sources = files()
