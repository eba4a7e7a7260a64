"""sortline against its peers, on loopback: python -m benchmarks.speed --data FOLDER"""
