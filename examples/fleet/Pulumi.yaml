name: fleet
runtime: go
description: A Salt fleet among other resources
