# This profile has no agent and no model. A measurement runs cordon-witness directly, or under the
# user's own launcher (`cordon measure -- LAUNCHER`).
format: 1
wire: none
