"""The stages that correct the labels, the judges that answer questions, and the pipeline that runs them."""
