"""How large a site may be. Each limit is far above a real campus, and is checked before any work that grows with it."""

MAX_UPLOAD_BYTES = 200 * 2**20
MAX_UNZIPPED_BYTES = 1024 * 2**20
MAX_RECORDS = 1_000_000  # all tables together
MAX_POSITIONS = 500_000
MAX_OBSTACLES = 5_000  # in one hall
MAX_TREE_DEPTH = 32
MAX_FEEDS = 16
MAX_LIST_ITEMS = 10_000
MAX_CURVE_POINTS = 100
MAX_NAME_LENGTH = 200
MAX_TEXT_LENGTH = 10_000
MAX_EXTRA_DEPTH = 20  # nesting inside an x_ field
MAX_NUMBER = 2_000_000_000  # fits a 32-bit column, and 2 GW even in watts
MAX_HEIGHT_U = 1_000
MAX_ALTITUDE_M = 10_000
MAX_PROBLEMS = 1_000  # listed at once
MAX_WIDTH_POSITIONS = 24
MAX_LINEUP_RACKS = 200
MAX_PERIODS = 60
MAX_MONEY = 10**15
