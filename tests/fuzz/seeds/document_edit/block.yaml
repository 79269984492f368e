# c
projects:
  ~/app:
    net:
      - a # c
