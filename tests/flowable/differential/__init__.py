"""Drives BPMN models through Flowable and Tabane by the same REST calls, and compares what they answer."""
