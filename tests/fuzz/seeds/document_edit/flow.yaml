projects: {~/app: {net: [a]}, x: null}
